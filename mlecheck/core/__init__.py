"""What a model is: its parameters, its data and their structure."""
