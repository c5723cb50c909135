// One line for each component: its list, and the function in its own file that describes it.
COMPONENT(models, fir_model)

COMPONENT(losses, squared_loss)

COMPONENT(regularizers, l1_regularizer)
COMPONENT(regularizers, l2_regularizer)

COMPONENT(optimizers, sgd_optimizer)
COMPONENT(optimizers, adam_optimizer)
