"""The record of todos, bindings and obligations. It touches nothing but its database."""
