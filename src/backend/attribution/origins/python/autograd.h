/* What PyTorch says of its autograd threads. */
#pragma once

enum { KT_NO_BACKWARD_PASS = -1 };

/* Only on an autograd thread. A number for the call of backward() that it is working for, which no
 * other call has. The first call asks the dynamic linker. */
int kt_autograd_pass(void);
