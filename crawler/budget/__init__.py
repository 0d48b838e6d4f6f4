"""Where pacing state lives, and the gate through which requests draw on it."""
