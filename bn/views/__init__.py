"""Tables, drawings and plots."""
