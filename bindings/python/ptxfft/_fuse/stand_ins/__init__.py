"""What a function takes for its arrays and numbers while it is traced."""
