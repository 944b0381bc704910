"""Data that a served model writes: attack questions, rubrics and a teacher's traces."""
