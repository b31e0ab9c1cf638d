"""Planning tasks, running them and shrinking what fails."""
