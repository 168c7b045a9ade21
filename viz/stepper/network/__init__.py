"""Backpropagation on the diagram of circles and weights: ``Stepper(L, view="network")``.

Reading order:

- layers: which entry of which node is each weight, z and a
- entry_formulas, quantities: the formulas around the weighted sums, and the names and numbers
- schedule, equations, layer_rules: what each step does, and what it says
- progress, layout, picture, walk: what is known at a step, its slide, and the walk
"""

from chalkgrad.viz.stepper.network.walk import NetworkWalk

__all__ = ["NetworkWalk"]
