"""What `grpc_status` imports for its asynchronous half, which PySpark does not use."""


class aio:  # noqa: N801
    class Call:
        pass
