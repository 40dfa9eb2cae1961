"""The public functions: data and options in, a result out. Start reading at `train`."""
