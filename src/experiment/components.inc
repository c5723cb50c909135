// One line for each component: its list, and the function in its own file that describes it.
COMPONENT(models, fir_model)
COMPONENT(models, anfis_model)
COMPONENT(models, subband_model)

COMPONENT(losses, squared_loss)

COMPONENT(regularizers, l1_regularizer)
COMPONENT(regularizers, l2_regularizer)

COMPONENT(optimizers, sgd_optimizer)
COMPONENT(optimizers, adam_optimizer)
COMPONENT(optimizers, vss_optimizer)
COMPONENT(optimizers, gass_optimizer)
COMPONENT(optimizers, rls_optimizer)
COMPONENT(optimizers, kalman_optimizer)
