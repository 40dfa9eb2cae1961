"""The methods that `compare` sets beside the SVM. `catalogue` lists them."""
