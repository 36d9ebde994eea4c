#include <sluice/data.h>

size_t sluice_type_size(sluice_type type)
{
    switch (type) {
    case SLUICE_BYTE:
        return 1;
    case SLUICE_F32:
    case SLUICE_I32:
        return 4;
    case SLUICE_F64:
    case SLUICE_C64:
    case SLUICE_I64:
        return 8;
    case SLUICE_C128:
        return 16;
    }
    return 0;
}
