/* Errors are values: the library never prints, exits or aborts. */
#ifndef SLUICE_STATUS_H
#define SLUICE_STATUS_H

#define SLUICE_API __attribute__((visibility("default")))
#define SLUICE_PRINTF(string, first) __attribute__((format(printf, string, first)))

#ifdef __cplusplus
#define SLUICE_BEGIN_DECLS extern "C" {
#define SLUICE_END_DECLS }
#else
#define SLUICE_BEGIN_DECLS
#define SLUICE_END_DECLS
#endif

SLUICE_BEGIN_DECLS

typedef enum sluice_status {
    SLUICE_OK = 0,
    SLUICE_EINVAL = 1,     /**< a bad argument or setting */
    SLUICE_EINPUT = 2,     /**< an input file is missing, malformed or holds unusable values */
    SLUICE_ENOTPD = 3,     /**< the matrix is not positive definite */
    SLUICE_ENOMEM = 4,     /**< a memory or its budget is too small */
    SLUICE_EIO = 5,        /**< reading or writing failed */
    SLUICE_EDEVICE = 6,    /**< a GPU failed, or a task needs one and there is none */
    SLUICE_ENETWORK = 7,   /**< the ranks are out of touch or out of step: end the job */
    SLUICE_ESYSTEM = 8,    /**< the system refused a thread or a library */
    SLUICE_EKERNEL = 9,    /**< for the failures of your own kernels */
    SLUICE_ESINGULAR = 10, /**< the matrix is singular, or its columns are dependent */
    SLUICE_ESTOPPED = 11   /**< sluice_flow_stop() was called */
} sluice_status;

/** The cause of the latest failure on this thread; valid until the thread's next Sluice call. */
SLUICE_API const char *sluice_error_message(void);

/**
 * Describe a failure and return `status`, as in `return sluice_fail(SLUICE_EKERNEL, "...")` in a
 * kernel. The arguments may include sluice_error_message().
 */
SLUICE_API sluice_status sluice_fail(sluice_status status, const char *format, ...)
    SLUICE_PRINTF(2, 3);

SLUICE_END_DECLS
#endif
