"""The model as it is served: its bundle, its inputs, and the three phases of prompting."""
