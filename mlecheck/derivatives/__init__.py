"""Checks of hand-written gradients, Hessians and determinant identities."""
