"""The HTML pages, which gather a result's tables and plots."""
