"""How the scripted controller carries out each option. A routine yields one action a tick."""
