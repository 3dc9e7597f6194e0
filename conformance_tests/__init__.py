"""The one suite that every backend passes, and the means to explain a failure."""
