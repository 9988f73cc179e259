"""The society of Hopfield networks: its parameters, engines and verdict."""
