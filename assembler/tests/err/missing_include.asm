#include "absent.inc" // error
