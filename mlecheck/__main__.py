from mlecheck.cli import main

main()
