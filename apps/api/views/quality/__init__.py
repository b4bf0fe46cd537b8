"""How the model does on a clinic's own films. For its clinicians and admins."""
