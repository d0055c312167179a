"""One click command a file. Each imports the library only when it runs, so --help is quick."""
