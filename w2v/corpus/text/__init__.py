"""Text becomes token ids: lines, rows and whole files."""
