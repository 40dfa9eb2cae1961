"""What the commands do: data and options in, a result record out."""
