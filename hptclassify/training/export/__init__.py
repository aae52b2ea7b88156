"""Write trained models into an ensemble folder."""
