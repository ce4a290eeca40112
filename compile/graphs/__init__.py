"""Components, elimination orders and vtrees."""
