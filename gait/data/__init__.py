"""From files on disk to one HDF5 store per data set."""
