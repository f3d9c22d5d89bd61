#pragma once

/* The constructor. Whatever another library's constructor can reach first calls it too. */
void kt_process_set_up(void);
