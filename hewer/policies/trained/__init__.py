"""Controllers from networks that were trained on a Gymnasium env, by Hewer or by any other program."""
