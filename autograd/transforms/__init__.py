"""Derivatives as functions: grad, jacobian, hessian and jvp. They nest to any order."""
