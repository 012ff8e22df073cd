"""What surrounds a learned policy: goals, the sequencer that sets them, the policy's memory, and its teacher."""
