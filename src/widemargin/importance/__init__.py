"""What a model's predictions depend on, by shuffling parts of held-out rows."""
