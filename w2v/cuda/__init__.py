"""The GPU back end: .cu files and thin launchers. Importing one of its modules imports CuPy."""
