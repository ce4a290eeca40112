% A second source for witnesses.lp: with probability 0.6, the camera is right that Ann was elsewhere.

0.6::camera_right.
:- camera_right, took(ann).
