"""Plots, and the HTML pages that gather them."""
