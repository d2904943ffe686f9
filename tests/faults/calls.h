/* The functions of halfulp.h that the command line does not call, as a program of their own. */
#ifndef HU_TESTS_FAULTS_CALLS_H
#define HU_TESTS_FAULTS_CALLS_H

/* `call reveal`, `call model` or `call refusal` prints what it gets, and fails as halfulp does. */
int calls_main(int argc, char **argv);

#endif
