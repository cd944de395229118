"""What is waiting for a person, one module a subject. Each has `steps(user)`."""
