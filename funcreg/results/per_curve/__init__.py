"""Features taken from each single curve, and analysed under the design of a fit."""
