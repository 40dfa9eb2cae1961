"""What the commands give: records that print themselves, and pickle without their rows."""
