"""What a model is: its vocabulary, its tables of weights, and what can be asked of them."""
