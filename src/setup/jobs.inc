// One line for each job: the function in its folder of src/jobs that gives it.
JOB(anc_job)
JOB(cancel_job)
JOB(identify_job)
