/* Makes the Nth of something fail, from outside the product. */
#ifndef HU_TESTS_FAULTS_FAULTS_H
#define HU_TESTS_FAULTS_FAULTS_H

#include <stdbool.h>

typedef enum fault_kind {
    NO_FAULT,
    MEMORY, /* malloc and its like, whoever calls them but GMP, which would abort */
    LIMIT,  /* an allocation of ours is over --max-memory */
    DISK,   /* creating, writing, closing, linking or renaming a file, or making a folder */
    THREAD, /* starting one */
    SIGNAL, /* Ctrl-C, at a check for it, a progress report, an allocation or a call for the disk */
    MODE    /* the Nth state of modes.h, the caller's or left behind by each callback */
} fault_kind;

typedef struct fault {
    fault_kind kind;
    long number;         /* from 1 */
    bool lasts;          /* whatever needs more memory or disk space fails from then on */
    long chances;        /* so far */
    int died_of;         /* the signal that the program raised to end itself */
    long mappings;       /* not yet undone */
    long excused;        /* blocks that were lost inside another library */
    const void *context; /* the first, which has the user's limit */
} fault;

extern fault planned;

/* Counts a chance for a fault of that kind, and says whether it is to fail. */
bool strikes(fault_kind kind);

/* From heap.c: has GMP's blocks counted too, and gives the count of all that are not yet freed. */
void watch_heap(void);
long blocks_in_use(void);

#endif
