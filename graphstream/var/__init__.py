"""The rolling vector autoregression, whose graph is the table of Diebold and Yilmaz."""
