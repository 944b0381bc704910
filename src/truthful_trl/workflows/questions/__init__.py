"""`build-questions`: a folder of documents to training rows."""
