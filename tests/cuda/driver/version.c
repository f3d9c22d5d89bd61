/* With the list of exports, all that sets the builds of the driver apart. */
#include "driver/fake.h"

const int driver_version = DRIVER_VERSION;
