"""One typed function per rule: paths and settings in, files out."""
