package store

// Evals is the folder, in one for runs, that holds a folder of runs for each evaluation.
const Evals = "evals"
