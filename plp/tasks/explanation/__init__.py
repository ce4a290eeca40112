"""Why an answer holds: its best proofs, their derivations, and the influence of each probability."""
