"""Derivatives as functions: grad, jacobian, hessian and jvp. They nest to any order.

Reading order: pullback, variables, derivatives; then forward_mode and jacobians.
"""
