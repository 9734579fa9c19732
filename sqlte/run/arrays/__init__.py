"""Work on NumPy and Arrow arrays that knows nothing of settings or inputs."""
